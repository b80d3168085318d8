"""`python -m cen_server` is the `cen-memory` command."""

from cen_server.cli import main

if __name__ == "__main__":
    main()
