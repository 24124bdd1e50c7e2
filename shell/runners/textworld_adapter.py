"""A TextWorld game for bridge.py. Its reward is 1 on a win, and it lists the commands that are possible."""

import textworld

DESCRIPTION = "Give the game one command, and see what happens."


class Game:
    def __init__(self, path):
        wanted = textworld.EnvInfos(won=True, objective=True, description=True, admissible_commands=True)
        self.game = textworld.start(path, request_infos=wanted)

    def reset(self):
        state = self.game.reset()
        return with_commands(f"{state.objective}\n\n{state.description}", state)

    def step(self, action):
        # The interpreter would take a second line as a second move.
        state, _score, done = self.game.step(" ".join(action.split())[:190])
        return with_commands(state.feedback.split("\n>")[0], state), int(bool(state.won)), done


def with_commands(text, state):
    return f"{text.strip()}\n\nYou can: {', '.join(state.admissible_commands)}."


def make(options):
    return Game(options["game"])
