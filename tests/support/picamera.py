"""A stand-in for picamera2 0.3.34 with its IMX500 and Hailo wrappers, with the traps that the real ones have."""

import atexit
import threading
import time
from concurrent.futures import Future
from types import SimpleNamespace

import cv2
import numpy as np


def _mode(size, fps, crop, bit_depth=10):
    return {"size": size, "fps": fps, "crop_limits": crop, "bit_depth": bit_depth}


IMX219 = [
    _mode((640, 480), 103.33, (1000, 752, 1280, 960)),
    _mode((1640, 1232), 83.7, (0, 0, 3280, 2464), 8),
    _mode((1640, 1232), 41.85, (0, 0, 3280, 2464)),
    _mode((1920, 1080), 47.57, (680, 692, 1920, 1080)),
    _mode((3280, 2464), 21.19, (0, 0, 3280, 2464)),
]
IMX500 = [_mode((2028, 1520), 30.02, (0, 0, 4056, 3040)), _mode((4056, 3040), 10.0, (0, 0, 4056, 3040))]
BYTE_ORDERS = {"RGB888": [0, 1, 2], "BGR888": [2, 1, 0], "XBGR8888": [2, 1, 0, 0]}


class Board:
    """The hardware, which a test may spoil. `modules()` gives what belongs in `sys.modules`."""

    def __init__(self, modes=IMX219):
        self.modes, self.present, self.held, self.stalled = modes, True, False, False
        self.scene = np.zeros((48, 64, 3), np.uint8)
        self.scene[:24, :32] = (255, 0, 0)  # blue at the top left
        self.driver = threading.Event()  # clear it, and stop() hangs
        self.driver.set()
        self.opened, self.timestamps_ns, self.tensors = [], [], None
        self.intrinsics = SimpleNamespace(
            task="object detection",
            postprocess=None,
            labels=["person", "bicycle", "car"],
            ignore_dash_labels=None,
            inference_rate=26,
            bbox_order=None,
            bbox_normalization=None,
        )
        self.model, self.input_size = "imx219", (320, 320)
        self.hailo = None  # from an RGB picture to the output, or to None for no answer
        self.hailo_handles = []  # set a handle's `wedged`, and it never answers again

    def modules(self):
        bound = {"board": self}
        devices = SimpleNamespace(IMX500=type("IMX500", (_Imx500,), bound | {"__module__": __name__}))
        if self.hailo:
            devices.Hailo = type("Hailo", (_Hailo,), bound)
        return {
            "picamera2": SimpleNamespace(Picamera2=type("Picamera2", (_Picamera2,), bound)),
            "picamera2.devices": devices,
            "libcamera": SimpleNamespace(Transform=lambda hflip=False, vflip=False: (hflip, vflip)),
        }


class _Picamera2:
    @classmethod
    def global_camera_info(cls):
        return [{"Num": 0}] * cls.board.present

    def __init__(self, camera_num=0):
        if self.board.held or any(camera.is_open for camera in self.board.opened):
            raise RuntimeError("Camera __init__ sequence did not complete.")
        self.is_open, self.started, self.jobs, self.lent = True, False, [], 0
        self.camera_properties = {"Model": self.board.model}
        self.board.opened.append(self)
        atexit.register(self.close)

    @property
    def sensor_modes(self):
        assert not self.started
        return self.board.modes

    def create_video_configuration(self, main, controls=None, transform=(False, False), queue=True, sensor=None):
        controls = {"FrameDurationLimits": (33333, 33333)} | (controls or {})
        return {"main": {"format": "XBGR8888"} | main, "controls": controls, "transform": transform, "sensor": sensor}

    def configure(self, config):
        size = config["main"]["size"]
        if not isinstance(size, tuple) or size[0] % 2 or size[1] % 2:
            raise RuntimeError("width and height should be even")
        wanted = {"output_size": size, "bit_depth": 10} | (config["sensor"] or {})
        self.config, self.mode = (
            config,
            min(
                self.board.modes,
                key=lambda m: (abs(m["size"][0] - wanted["output_size"][0]), abs(m["bit_depth"] - wanted["bit_depth"])),
            ),
        )
        x, y, width, height = self.mode["crop_limits"]
        shown = min(width, height * size[0] // size[1]), min(height, width * size[1] // size[0])
        self.crop = (x + (width - shown[0]) // 2, y + (height - shown[1]) // 2, *shown)

    def start(self):
        self.started, self.stalled = True, False

    def capture_request(self, wait=None):
        assert self.started and self.lent < 6
        future = Future()
        self.jobs.append(future)
        self.stalled |= self.board.stalled  # once timed out, a sensor stays stopped until it is started again
        if not self.stalled:
            threading.Timer(self.config["controls"]["FrameDurationLimits"][0] / 1e6, self._complete, [future]).start()
        return future.result(None if wait in (None, True) else wait) if wait is not False else _Job(future)

    def _complete(self, future):
        if future.set_running_or_notify_cancel():
            self.lent += 1
            self.jobs = [job for job in self.jobs if job is not future]
            future.set_result(_Request(self))

    def cancel_all_and_flush(self):
        jobs, self.jobs = self.jobs, []
        for job in jobs:
            job.cancel()

    def stop(self):
        if self.started:
            self.board.driver.wait()
            for job in self.jobs:
                job.result()
        self.started = False

    def close(self):
        atexit.unregister(self.close)
        self.stop()
        self.is_open = False


class _Job:
    def __init__(self, future):
        self.get_result = future.result


class _Request:
    def __init__(self, camera):
        self.camera, taken_ns = camera, time.monotonic_ns() - len(camera.board.timestamps_ns) % 2 * 10_000_000
        camera.board.timestamps_ns.append(taken_ns)
        self.metadata = {
            "SensorTimestamp": taken_ns,
            "ScalerCrop": camera.crop,
            "CnnOutputTensor": camera.board.tensors,
        }

    def get_metadata(self):
        return self.metadata

    def make_array(self, name):
        stream, (hflip, vflip) = self.camera.config[name], self.camera.config["transform"]
        image = cv2.resize(self.camera.board.scene, stream["size"])[:: -1 if vflip else 1, :: -1 if hflip else 1]
        return np.ascontiguousarray(image[..., BYTE_ORDERS[stream["format"]]])

    def release(self):
        self.camera.lent -= 1
        self.camera = None


class _Imx500:
    camera_num = 0

    def __init__(self, network_file):
        if not self.board.present:
            raise RuntimeError("IMX500: Requested camera dev-node not found")
        assert not any(camera.is_open for camera in self.board.opened)
        # On a Pi this is a PermissionError for all but root and the group sudo. Here the file is absent.
        self.fw_progress = open("/sys/kernel/debug/imx500-fw:10-001a/fw_progress")  # noqa: SIM115
        with open(network_file, "rb") as network:
            if network.read() == b"cut short":
                raise RuntimeError(f"No matching footer found in firmware file {network_file}")
        self.network_intrinsics = self.board.intrinsics

    def get_input_size(self):
        return self.board.input_size

    def get_outputs(self, metadata):
        return metadata["CnnOutputTensor"] and [np.array(each, np.float32) for each in metadata["CnnOutputTensor"]]

    def convert_inference_coords(self, coords, metadata, picam2):
        y0, x0, y1, x1 = coords
        crop = np.array(metadata["ScalerCrop"])
        corners = (np.array([[x0, y0], [x1, y1]]) * (4056, 3040) - crop[:2]) / crop[2:]
        low, high = (corners.clip(0, 1) * picam2.config["main"]["size"]).astype(int)
        return (*low, *(high - low))


class _Hailo:
    TARGET, TARGET_REF_COUNT = None, 0  # all objects share one handle

    def __init__(self, hef_path):
        assert isinstance(hef_path, str)
        if not self.board.present:
            raise Exception("libhailort failed with error: 74 (HAILO_OUT_OF_PHYSICAL_DEVICES)")
        wrapper = type(self)
        if wrapper.TARGET is None:
            wrapper.TARGET = SimpleNamespace(wedged=False, released=False)
            self.board.hailo_handles.append(wrapper.TARGET)
        wrapper.TARGET_REF_COUNT += 1
        self.target = wrapper.TARGET
        if "hailo10" in hef_path:
            raise Exception("libhailort failed with error (HAILO_HEF_NOT_COMPATIBLE_WITH_DEVICE)")
        self.configured_infer_model = object()

    def close(self):
        del self.configured_infer_model
        wrapper = type(self)
        wrapper.TARGET_REF_COUNT -= 1
        if wrapper.TARGET_REF_COUNT == 0:
            time.sleep(0.05)
            self.target.released, wrapper.TARGET = True, None

    def get_input_shape(self):
        return 480, 640, 3

    def run_async(self, picture):
        assert picture.shape == (480, 640, 3) and picture.dtype == np.uint8 and picture.flags.c_contiguous
        future = Future()
        if not self.target.wedged and (output := self.board.hailo(picture)) is not None:
            future.set_result(output)
        return future
