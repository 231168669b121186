"""How the GPU build of onnxruntime makes a session. A child process imports this file in place of the real library."""

import ctypes
import os
from pathlib import Path

TRT = "TensorrtExecutionProvider"


class InferenceSession:
    """Set by the environment, which a child inherits."""

    def __init__(self, model, options, providers):
        asked = dict(each if isinstance(each, tuple) else (each, {}) for each in providers)
        self._loaded = [name for name in asked if name in os.environ["GPU_LOADABLE"]]  # the rest go with no error
        if TRT in self._loaded:
            engine = Path(asked[TRT]["trt_engine_cache_path"], "model_sm87.engine")
            if not (asked[TRT]["trt_engine_cache_enable"] and engine.exists()):
                _build(engine)
            if engine.read_text() != "engine":
                raise RuntimeError("TensorRT EP could not deserialize engine from cache")

    def get_providers(self):
        return self._loaded


def _build(engine):
    if blow := os.environ.get("GPU_BUILD_SIGNAL"):
        os.kill(os.getpid(), int(blow))
    ctypes.PyDLL(None).usleep(int(os.environ.get("GPU_BUILD_US", 0)))  # with the interpreter held
    engine.write_text("engine")
    with open(os.environ["GPU_BUILDS"], "a") as builds:
        builds.write("+")
