"""A real RTSP camera on loopback: GStreamer's server, run by the system's Python, which has its bindings."""

import select
import subprocess
import sys
from urllib.parse import quote

SYSTEM_PYTHON = "/usr/bin/python3"
PACKAGES = "python3-gi gir1.2-gst-rtsp-server-1.0 gstreamer1.0-plugins-good"
MOVING_BALL = "videotestsrc is-live=true pattern=ball ! video/x-raw,format=I420,width=320,height=240,framerate=25/1"
MJPEG = "jpegenc ! rtpjpegpay"


class RtspServer:
    """`pictures` is a GStreamer pipeline that gives raw video. After `stop`, `start` reuses the port."""

    def __init__(
        self, pictures=MOVING_BALL, user="viewer", password="hunter2", digest=False, transports="tcp+udp", payload=MJPEG
    ):
        self.options = ["digest" if digest else "basic", transports, payload]
        self.pictures, self.user, self.password = pictures, user, password
        self.port, self.process = 0, None

    @property
    def url(self):
        return f"rtsp://{quote(self.user, '')}:{quote(self.password, '')}@127.0.0.1:{self.port}/stream"

    def start(self):
        arguments = [SYSTEM_PYTHON, "-I", __file__, str(self.port), self.user, self.password, self.pictures]
        self.process = subprocess.Popen(arguments + self.options, stdout=subprocess.PIPE, text=True)
        answer = self.process.stdout.readline() if select.select([self.process.stdout], [], [], 60)[0] else ""
        if not answer.strip().isdigit():
            self.stop()
            raise RuntimeError(f"the RTSP server did not start; it needs: apt install {PACKAGES}")
        self.port = int(answer)

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()


def installed():
    probe = "import gi; gi.require_version('GstRtspServer', '1.0')"
    try:
        return subprocess.run([SYSTEM_PYTHON, "-I", "-c", probe], capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


def serve(port, user, password, pictures, login, transports, payload):
    import gi

    gi.require_version("Gst", "1.0")
    gi.require_version("GstRtspServer", "1.0")
    gi.require_version("GstRtsp", "1.0")
    from gi.repository import GLib, Gst, GstRtsp, GstRtspServer

    Gst.init(None)
    factory = GstRtspServer.RTSPMediaFactory(shared=True)
    factory.set_launch(f"( {pictures} ! {payload} name=pay0 )")
    if transports == "udp":
        factory.set_protocols(GstRtsp.RTSPLowerTrans.UDP)
    permissions = GstRtspServer.RTSPPermissions()
    for right in ("access", "construct"):
        permissions.add_permission_for_role("viewer", f"media.factory.{right}", True)
    factory.set_permissions(permissions)
    token, auth = GstRtspServer.RTSPToken(), GstRtspServer.RTSPAuth()
    token.set_string("media.factory.role", "viewer")
    if login == "digest":
        auth.set_supported_methods(GstRtsp.RTSPAuthMethod.DIGEST)
        auth.add_digest(user, password, token)
    else:
        auth.add_basic(GstRtspServer.RTSPAuth.make_basic(user, password), token)
    server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
    server.set_auth(auth)
    server.get_mount_points().add_factory("/stream", factory)
    server.attach(None)
    print(server.get_bound_port(), flush=True)
    GLib.MainLoop().run()


if __name__ == "__main__":
    serve(*sys.argv[1:])
