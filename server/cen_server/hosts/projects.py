"""The vault of a project, named alike by the server and by the hooks."""

import os
from pathlib import Path

from cen_core.domain.atom import digest


def project_vault(folder: Path) -> str:
    """Return the name for the repository that `folder` is in, else for the folder. Two of one name stay apart."""
    folder = Path(os.environ.get("CLAUDE_PROJECT_DIR") or folder).resolve()
    home = Path.home().resolve()  # A repository there holds someone's dotfiles, and is no project.
    root = next((each for each in (folder, *folder.parents) if (each / ".git").exists() and each != home), folder)
    return f"{root.name[:100]}-{digest(os.path.normcase(root), size=5)}"
