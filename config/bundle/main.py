"""The bundle's entry point: it starts the server with the options that the user gave in the host."""

import os
import sys

from cen_server.cli import main

if __name__ == "__main__":
    for name in ("CEN_VAULT", "CEN_HOME", "HF_ENDPOINT"):
        # An option that was left blank arrives as its placeholder.
        if (value := os.environ.pop(name, "").strip()) and not value.startswith("${user_config."):
            os.environ[name] = value
    sys.argv[1:] = ["serve", *(["--vault", vault] if (vault := os.environ.get("CEN_VAULT")) else [])]
    main()
