"""The commissioning page: its server, and the static files under page/."""
