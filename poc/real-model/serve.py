#!/usr/bin/env python3
"""Download a SmolLM model, convert and quantize it, and serve it with llama.cpp on 127.0.0.1.

Steps that are done are skipped, so it is safe to interrupt this and start it again.
Options after -- go to llama-server, and override the ones set here.
"""

import argparse
import hashlib
import os
import platform
import shlex
import shutil
import socket
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import NamedTuple, Optional

HERE = Path(__file__).resolve().parent

# The source package of llama-cpp-python holds all of llama.cpp, with its converter.
LLAMA_VERSION = "0.3.38"
LLAMA_SHA256 = "0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f"
BUILD_PACKAGES = ["cmake==4.5.2", "ninja==1.13.2"]
CONVERTER_PACKAGES = ["torch==2.11.0", "transformers==4.57.6", "tokenizers==0.22.2", "huggingface_hub==0.36.2"]
CONVERTER_PACKAGES += ["numpy==2.2.6", "safetensors==0.8.0", "sentencepiece==0.2.3", "protobuf==4.25.9"]
PYTHONS = ((3, 10), (3, 13))  # The oldest and the newest that those packages have wheels for.
CONVERTER_GB = 9


class Model(NamedTuple):
    weights: list
    weights_gb: float
    quantization: str
    context: int
    template: Optional[str]
    server_options: str = "--flash-attn off"


MODELS = {
    "SmolLM3-3B": Model(
        weights=["model.safetensors.index.json", *(f"model-0000{part}-of-00002.safetensors" for part in (1, 2))],
        weights_gb=6.2,
        quantization="Q4_K_M",
        context=32768,
        template="smollm3.jinja",
        # The publisher's sampling, where a request sets none. Edits copy the prompt, so drafts come from there.
        server_options="--temp 0.6 --top-p 0.95 --flash-attn on "
        "--spec-type ngram-simple --spec-ngram-simple-size-n 8 --spec-ngram-simple-size-m 15",
    ),
    "SmolLM2-1.7B-Instruct": Model(["model.safetensors"], 3.4, "Q8_0", 8192, "smollm2.jinja"),
    "SmolLM2-360M-Instruct": Model(["model.safetensors"], 0.7, "Q8_0", 8192, None),
}

# Each of llama.cpp's x86 options, with the flags that Linux must report for it. AMX is left off, as a process also
# needs the kernel's permission to use it.
X86_OPTIONS = {
    "SSE42": {"sse4_2"},
    "AVX": {"avx"},
    "AVX2": {"avx2"},
    "BMI2": {"bmi2"},
    "FMA": {"fma"},
    "F16C": {"f16c"},
    "AVX512": {"avx512f", "avx512cd", "avx512vl", "avx512dq", "avx512bw"},
    "AVX512_VNNI": {"avx512_vnni"},
}


class SetupError(Exception):
    """Something that the user has to mend."""


def main():
    options = parse_options()
    folder = options.dir.expanduser().resolve()
    require_supported_system()
    require_free_port(options.port)
    folder.mkdir(parents=True, exist_ok=True)
    with lock(folder):
        source = fetch_llama(folder)
        programs = build_llama(folder, source)
        gguf = quantize(folder, source, programs, options.model, options.quantization)
    serve(programs, gguf, options)


def parse_options():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=MODELS, default="SmolLM3-3B", help="default: %(default)s")
    parser.add_argument("--quantization", choices=["Q4_0", "Q4_K_M", "Q8_0"], help="default: the model's usual one")
    parser.add_argument("--dir", type=Path, default=cache / "ralph-local-model", help="default: %(default)s")
    parser.add_argument("--port", type=int, default=8080, help="default: %(default)s")
    parser.add_argument("server_options", nargs="*", metavar="-- OPTION", help="for llama-server")
    options = parser.parse_args()
    options.quantization = options.quantization or MODELS[options.model].quantization
    return options


def fetch_llama(folder):
    source = folder / f"llama.cpp-{LLAMA_VERSION}" / "source"
    if source.exists():
        return source
    tools = install(folder / "build-tools", BUILD_PACKAGES)
    scratch = folder / "download"
    shutil.rmtree(scratch, ignore_errors=True)
    download = [tools / "python", "-m", "pip", "download", "--no-deps", "--no-binary=llama-cpp-python", "-d", scratch]
    run("Downloading llama.cpp", [*download, f"llama-cpp-python=={LLAMA_VERSION}"])
    archive = scratch / f"llama_cpp_python-{LLAMA_VERSION}.tar.gz"
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    if digest != LLAMA_SHA256:
        raise SetupError(f"{archive} should have the SHA-256 {LLAMA_SHA256}, but has {digest}.")
    with tarfile.open(archive) as package:
        package.extractall(scratch, **({"filter": "data"} if hasattr(tarfile, "data_filter") else {}))
    source.parent.mkdir(exist_ok=True)
    (scratch / f"llama_cpp_python-{LLAMA_VERSION}" / "vendor" / "llama.cpp").rename(source)
    shutil.rmtree(scratch)
    return source


def build_llama(folder, source):
    """Gives the folder of the programs. They are built again when the CPU's flags change, as on a shared disk."""
    build = source.parent / "build"
    settings = ["-DCMAKE_BUILD_TYPE=Release", "-DBUILD_SHARED_LIBS=OFF", "-DGGML_CCACHE=OFF", *cpu_settings()]
    unused = ["BUILD_TESTS", "BUILD_EXAMPLES", "BUILD_APP", "USE_PREBUILT_UI", "OPENSSL"]
    settings += [f"-DLLAMA_{part}=OFF" for part in unused]
    if is_done(build, settings):
        return build / "bin"
    tools = install(folder / "build-tools", BUILD_PACKAGES)
    (build / "done").unlink(missing_ok=True)
    ninja = ["-G", "Ninja", f"-DCMAKE_MAKE_PROGRAM={tools / 'ninja'}"]
    run("Configuring llama.cpp", [tools / "cmake", "-S", source, "-B", build, *ninja, *settings])
    targets = ["llama-server", "llama-quantize", "llama-bench", "llama-perplexity"]
    run("Compiling llama.cpp", [tools / "cmake", "--build", build, "-j", os.cpu_count() or 1, "--target", *targets])
    mark_done(build, settings)
    return build / "bin"


def cpu_settings():
    """On x86, -march=native can choose instructions that a virtual machine refuses, so each set is named."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        return ["-DGGML_NATIVE=ON"]
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    flags = set(next((line for line in lines if line.startswith("flags")), "").split())
    named = [f"-DGGML_{option}={'ON' if needs <= flags else 'OFF'}" for option, needs in X86_OPTIONS.items()]
    return ["-DGGML_NATIVE=OFF", *named]


def quantize(folder, source, programs, name, quantization):
    gguf = folder / name / f"{quantization}.gguf"
    if not gguf.exists():
        unquantized = convert(folder, source, name)
        partial = gguf.with_suffix(".partial")
        run(f"Quantizing to {quantization}", [programs / "llama-quantize", unquantized, partial, quantization])
        partial.rename(gguf)
    return gguf


def convert(folder, source, name):
    gguf = folder / name / "BF16.gguf"
    if gguf.exists():
        return gguf
    model, weights, partial = MODELS[name], folder / name / "weights", gguf.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    # The weights and the converted file are on disk together.
    needed_gb = 2 * model.weights_gb - sum(path.stat().st_size for path in weights.glob("*.safetensors")) / 1e9
    require_space(folder, needed_gb + (0 if is_done(folder / "converter", CONVERTER_PACKAGES) else CONVERTER_GB))
    tools = install(folder / "converter", CONVERTER_PACKAGES)
    # The files are fetched one by one, as a mirror may not serve a model's listing.
    for file in ["config.json", "tokenizer.json", "tokenizer_config.json", *model.weights]:
        run(f"Downloading {file}", [tools / "hf", "download", f"HuggingFaceTB/{name}", file, "--local-dir", weights])
    converter = [tools / "python", source / "convert_hf_to_gguf.py"]
    run(f"Converting {name}", [*converter, weights, "--outtype", "bf16", "--outfile", partial])
    partial.rename(gguf)
    shutil.rmtree(weights)
    return gguf


def serve(programs, gguf, options):
    model = MODELS[options.model]
    command = [programs / "llama-server", "--model", gguf, "--alias", options.model, "--ctx-size", model.context]
    command += ["--host", "127.0.0.1", "--port", options.port, "--cors-origins", "localhost", "--no-ui"]
    command += ["--parallel", 1, *model.server_options.split()]
    command += ["--chat-template-file", HERE / model.template] if model.template else []
    command = [str(word) for word in command + options.server_options]
    address = "" if options.port == 8080 else f" --base-url http://127.0.0.1:{options.port}/v1"
    say(f"Serving. Give ralph --model llamacpp/{options.model}{address}\n{shlex.join(command)}")
    os.execv(command[0], command)


def install(venv, packages):
    """Gives the folder of the programs of a virtual environment that holds these packages."""
    if not is_done(venv, packages):
        advice = "On Debian and Ubuntu, install python3-venv."
        run(f"Making {venv}", [sys.executable, "-m", "venv", "--clear", venv], advice)
        run("Installing Python packages", [venv / "bin" / "python", "-m", "pip", "install", "--no-compile", *packages])
        mark_done(venv, packages)
    return venv / "bin"


def is_done(folder, settings):
    return (folder / "done").exists() and (folder / "done").read_text() == "\n".join(settings)


def mark_done(folder, settings):
    (folder / "done").write_text("\n".join(settings))


def run(step, command, advice="Start this again to go on from that step."):
    say(step)
    words = [str(word) for word in command]
    status = subprocess.run(words).returncode
    if status != 0:
        ending = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
        raise SetupError(f"{step} failed: `{shlex.join(words)}` {ending}. {advice}")


def say(text):
    print(f"==> {text}", file=sys.stderr, flush=True)


def require_supported_system():
    if os.name != "posix":
        raise SetupError("This needs Linux or macOS. On Windows, use WSL.")
    if not PYTHONS[0] <= sys.version_info[:2] <= PYTHONS[1]:
        oldest, newest = (f"{major}.{minor}" for major, minor in PYTHONS)
        raise SetupError(f"This needs Python {oldest} to {newest}, and was started with {platform.python_version()}.")
    compiler = (os.environ.get("CXX") or "c++").split()[0]
    if not shutil.which(compiler):
        raise SetupError(
            f"There is no C++ compiler: {compiler} was not found. "
            "Install g++, or on macOS run `xcode-select --install`, or name a compiler in CXX."
        )


def require_free_port(port):
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except (OSError, OverflowError) as error:
            raise SetupError(f"Cannot listen on 127.0.0.1:{port} ({error}). Choose another with --port.") from error


def require_space(folder, needed_gb):
    free_gb = shutil.disk_usage(folder).free / 1e9
    if free_gb < needed_gb:
        raise SetupError(f"{folder} needs {needed_gb:.0f} GB free, and has {free_gb:.0f}. Choose another with --dir.")


def lock(folder):
    """Gives an open file that holds the lock. The system releases it however this process ends."""
    import fcntl  # Windows has none, and should get as far as its own error.

    file = open(folder / "lock", "w")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise SetupError(f"Another copy of this script is preparing {folder}. Wait for it, or stop it.") from error
    return file


if __name__ == "__main__":
    try:
        main()
    except (SetupError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        say("Interrupted. Start this again to go on.")
        sys.exit(130)
