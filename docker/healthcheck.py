"""Exits with 0 while the service in this container is ready."""

import os
import sys
from http.client import HTTPConnection

connection = HTTPConnection("127.0.0.1", int(os.environ.get("RISORIUS_PORT", "8000")), timeout=4)
connection.request("GET", "/health/ready")
sys.exit(connection.getresponse().status != 200)
