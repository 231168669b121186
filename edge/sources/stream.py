"""A network camera. One thread receives and dates its packets, so that slow decoding can be measured and skipped."""

import contextlib
import threading
import time
from collections import deque
from typing import NamedTuple, cast

import av
from av.container import InputContainer

from edge.config.camera import CameraConfig
from edge.sources import ffmpeg, tls, wire
from edge.sources.clock import BEHIND_S, ArrivalClock, StreamClock
from edge.sources.keyframes import KeyFrames
from edge.sources.live import POLL_S, Behind, NotYet, Seen
from edge.sources.transit import transit_s

TRANSPORTS = {"auto": {"rtsp_flags": "prefer_tcp"}, "tcp": {"rtsp_transport": "tcp"}, "udp": {"rtsp_transport": "udp"}}
UNFRAMED = ("mpegts", "rtsp", "h264", "hevc")  # in which FFmpeg knows a picture's end only by the start of the next
SKIP_AFTER_S = 0.5  # of waiting to be decoded
LONGEST_WAIT_S, MOST_BYTES = 10.0, 32_000_000
UNDECODED_S = 20.0  # beyond any usual gap between key frames
RETIME_S = 30.0  # after which a connection over a slow way is renewed, to time that again
CLOSE_WAIT_S = 0.5
TICKS = 1_000_000  # a second, as stream time rides through the decoder in each packet's timestamp


class Received(NamedTuple):
    packet: av.Packet
    at_s: float


class NetworkCamera:
    """Keeps what is known of the camera's clock from one connection to the next."""

    def __init__(self, url: str, camera: CameraConfig) -> None:
        self._url, self._transport, self._use_timestamps = url, camera.transport, camera.timestamps
        self._certificates = tls.read_certificates(camera.certificate_file) if camera.certificate_file else None
        self._stream_clock, self._arrival_clock = StreamClock(), ArrivalClock()

    def connect(self) -> "StreamCapture":
        asked_s, earlier_sockets = time.monotonic(), wire.open_sockets()
        with contextlib.ExitStack() as helpers:
            tunnel = tls.Tunnel(self._url, self._certificates) if self._certificates else None
            if tunnel:
                helpers.callback(tunnel.close)
            container = self._open(tunnel)
            opening_s, clock, link = time.monotonic() - asked_s, self._clock_for(container, asked_s), None
            if clock is self._arrival_clock and (sock := wire.connection_to(self._url, earlier_sockets)):
                link = helpers.enter_context(contextlib.closing(wire.Wire(sock)))
            return StreamCapture(container, clock, link, transit_s(self._url, opening_s), helpers.pop_all())

    def _open(self, tunnel: tls.Tunnel | None) -> InputContainer:
        transport = TRANSPORTS["tcp" if tunnel else self._transport] if self._url.startswith("rtsp") else {}
        if container := ffmpeg.open_video(tunnel.url if tunnel else self._url, ffmpeg.QUICK_START | transport):
            return container
        if tunnel and tunnel.refusal:
            raise OSError(tunnel.refusal)
        if not tunnel and (cause := tls.distrust(self._url)):
            raise OSError(f"{cause}: {tls.ADVICE}")
        forced = f", and that the camera accepts camera.transport: {self._transport}" * (self._transport != "auto")
        raise OSError(f"cannot connect; check the address, path, user and password{forced}")

    def _clock_for(self, container: InputContainer, asked_s: float) -> StreamClock | ArrivalClock:
        stamped = self._use_timestamps and ffmpeg.has_timestamps(container)
        clock = self._stream_clock if stamped else self._arrival_clock
        clock.connected(asked_s)
        return clock


class StreamCapture:
    def __init__(
        self,
        container: InputContainer,
        clock: StreamClock | ArrivalClock,
        link: wire.Wire | None,
        transit_s: float,
        helpers: contextlib.ExitStack,
    ) -> None:
        self._link, self._transit_s, self._helpers = link, transit_s, helpers
        # A decoder of our own, since the receiving thread may close the container at any time.
        codec = container.streams.video[0].codec_context
        self._decoder = cast(av.VideoCodecContext, av.CodecContext.create(codec.codec, "r"))
        self._decoder.extradata = codec.extradata
        self._all_key_frames = codec.name == "mjpeg"
        # A second thread keeps a small board abreast of a full HD stream. Each further one adds a frame of delay.
        self._decoder.thread_type, self._decoder.thread_count = "AUTO", 1 if self._all_key_frames else 2
        self._converter, self._key_frames, self._clock = ffmpeg.Converter(), KeyFrames(), clock
        self._pictures: deque[av.VideoFrame] = deque()
        self._grabbed: av.VideoFrame | av.Packet | None = None
        self._opened_s = self._received_s = self._decoded_s = time.monotonic()

        self._arrival = threading.Condition()  # guards the clock, and the four below
        self._queue: deque[Received] = deque()
        self._bytes = 0
        self._failure: OSError | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._receive, args=(container,), name="stream", daemon=True)
        self._thread.start()

    def grab(self) -> float:
        if time.monotonic() - self._decoded_s > UNDECODED_S:
            raise OSError("the stream cannot be decoded; set the camera to send a key frame every second or two")
        if self._all_key_frames:  # so only those that are wanted need decoding
            self._grabbed = self._next_packet()
        else:
            if not self._pictures:
                self._pictures.extend(self._decode(self._next_packet()))
            self._grabbed = self._pictures.popleft() if self._pictures else None
        with self._arrival:
            if self._grabbed is None or self._grabbed.pts is None or not self._clock.settled:
                raise NotYet
            unseen_s = max(self._transit_s - self._clock.lag_s, 0.0)  # the two may be the same delay
            return self._clock.captured_s(self._grabbed.pts / TICKS) - unseen_s

    def retrieve(self) -> Seen | None:
        picture = (
            next(iter(self._decode(self._grabbed)), None) if isinstance(self._grabbed, av.Packet) else self._grabbed
        )
        return picture and Seen(self._converter.to_bgr(picture), None, self._key_frames.latest)

    def close(self) -> None:
        with self._arrival:
            self._closed = True
        self._thread.join(CLOSE_WAIT_S)  # if the camera is silent, the thread ends at FFmpeg's timeout
        self._helpers.close()

    def _decode(self, packet: av.Packet) -> list[av.VideoFrame]:
        try:
            pictures = self._decoder.decode(packet)
        except av.FFmpegError:  # damage, which the next key frame mends
            return []
        for picture in pictures:
            self._key_frames.note(picture)
        if pictures:
            self._decoded_s = time.monotonic()
        return pictures

    def _next_packet(self) -> av.Packet:
        with self._arrival:
            self._arrival.wait_for(lambda: self._queue or self._failure, POLL_S)
            now_s = time.monotonic()
            if self._failure and (not self._queue or now_s - self._queue[0].at_s > SKIP_AFTER_S):
                raise self._failure
            if not self._queue:
                if now_s - self._received_s > ffmpeg.READ_TIMEOUT_S:
                    raise OSError("the pictures stopped")
                raise NotYet
            late = now_s - self._queue[0].at_s > SKIP_AFTER_S
            if self._all_key_frames:
                skipped = len(self._queue) - 1
            else:
                skipped = max((n for n, each in enumerate(self._queue) if each.packet.is_keyframe), default=0) * late
                self._decoder.skip_frame = "NONREF" if late else "DEFAULT"
            for _ in range(skipped + 1):
                packet = self._queue.popleft().packet
                self._bytes -= packet.size
            return packet

    def _receive(self, container: InputContainer) -> None:
        failure = OSError("the pictures stopped")
        try:
            with container:
                self._demultiplex(container)
        except Behind as behind:
            failure = behind
        except Exception:  # whatever it is, the connection is over, and the text may hold the password
            pass
        with self._arrival:
            self._failure = failure
            self._arrival.notify()

    def _demultiplex(self, container: InputContainer) -> None:
        video = container.streams.video[0]
        held_back = container.format.name in UNFRAMED and not self._all_key_frames
        for packet in container.demux():  # sound too, or a stream of nothing else would never notice a close
            with self._arrival:
                if self._closed:
                    return
                if packet.stream_index == video.index and packet.size:
                    now_s = time.monotonic()
                    # A picture that is held back had begun to arrive when the one before it came out.
                    self._enqueue(packet, self._received_s if held_back else now_s, now_s)

    def _enqueue(self, packet: av.Packet, arrived_s: float, now_s: float) -> None:
        shown_s, decoded_s = (None if t is None else float(t * packet.time_base) for t in (packet.pts, packet.dts))
        stream_s = self._clock.stamp(decoded_s if shown_s is None else shown_s, decoded_s, arrived_s)
        packet.pts, packet.dts = None if stream_s is None else round(stream_s * TICKS), None
        self._queue.append(Received(packet, now_s))
        self._bytes, self._received_s = self._bytes + packet.size, now_s
        self._arrival.notify()
        if self._clock.backlog.stuck:
            raise Behind(self._clock.advice)
        if self._transit_s > BEHIND_S and now_s - self._opened_s > RETIME_S:
            raise Behind(f"the camera takes {self._transit_s:.1f} s to answer: mend the link, or the relay on the way")
        if self._link and self._link.is_full(now_s):
            raise Behind("the link is never idle, so pictures may be queueing: lower the camera's bit rate")
        if self._bytes > MOST_BYTES or now_s - self._queue[0].at_s > LONGEST_WAIT_S:
            raise Behind("the stream cannot be decoded fast enough: lower the camera's resolution or frame rate")
