"""Runs solution.py on the cases of public_tests.json, and says where it goes wrong. Usage: examples.py [FUNCTION]"""
import json, subprocess, sys
PRELUDE = "".join("from %s import *\n" % name for name in "string re collections heapq bisect copy math random itertools functools operator builtins typing".split())
PRELUDE += "import sys, re, math, json, heapq, bisect, itertools, functools, collections\n"
CALL = "\nprint(json.dumps((Solution().%s if 'Solution' in globals() else %s)(*map(json.loads, sys.stdin.read().strip().split('\\n')))))"
function = sys.argv[1:]
program = PRELUDE + open("solution.py", encoding="utf-8").read() + (CALL % (function[0], function[0]) if function else "")
def words(text):
    return "".join(text.split()) if function else text.split()
cases = json.load(open("public_tests.json", encoding="utf-8"))
for case in cases:
    try:
        ran = subprocess.run([sys.executable, "-c", program], input=case["input"], capture_output=True, text=True, timeout=6)
    except subprocess.TimeoutExpired:
        sys.exit("It takes over 6 s on:\n" + case["input"][:500])
    if ran.returncode or words(ran.stdout) != words(case["output"]):
        sys.exit("On:\n%s\nexpected:\n%s\nbut got:\n%s%s" % (case["input"][:500], case["output"][:500], ran.stdout[:500], ran.stderr[-800:]))
print("All %d public tests pass." % len(cases))
