"""Measures the memory that an import of a made-up ChatGPT export takes, on Linux or macOS.

    python -m benchmarks.importing [--megabytes 200]

The export is zipped, and three quarters of it are text to keep, in English and Chinese. The import runs with no model.
`beyond_index_mb` is the process's peak resident memory, the interpreter included, less what the index takes when
the vault is opened again: its arrays, which hold the texts too, and its dictionary of terms.
"""

import argparse
import asyncio
import itertools
import json
import random
import resource
import sys
import tempfile
import time
import tracemalloc
import zipfile
from pathlib import Path

from cen_core import Engine, Settings

MB = 1e6


def write_export(path: Path, size: int) -> None:
    chance = random.Random(0)
    english = ["".join(chance.choices("etaoinshrdlucmfwypvbg", k=chance.randint(2, 9))) + " " for _ in range(30_000)]
    chinese = ["".join(chr(0x4E00 + chance.randrange(3000)) for _ in range(2)) for _ in range(30_000)]
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, 30_001)))

    def conversation(number: int) -> dict[str, object]:
        words, stop = (chinese, "。") if number % 5 == 0 else (english, ". ")
        mapping = {}
        for turn in range(20):
            role, sentences = ("assistant", 22) if turn % 2 else ("user", 3)
            text = "".join(
                "".join(chance.choices(words, cum_weights=zipf, k=12)).strip() + stop for _ in range(sentences)
            )
            message = {
                "id": f"{number:018}-{turn:017}",
                "author": {"role": role, "name": None, "metadata": {}},
                "create_time": 1.7e9 + 3600 * number + turn,
                "content": {"content_type": "text", "parts": [text]},
                "status": "finished_successfully",
                "recipient": "all",
            }
            mapping[f"n{turn}"] = {"id": f"n{turn}", "parent": f"n{turn - 1}" if turn else None, "message": message}
        return {"id": f"c{number}", "title": f"Chat {number}", "current_node": "n19", "mapping": mapping}

    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w") as file,
    ):
        for number in itertools.count():
            size -= file.write(
                (b"," if number else b"[") + json.dumps(conversation(number), ensure_ascii=False).encode()
            )
            if size <= 0:
                break
        file.write(b"]")


async def measure(path: Path) -> dict[str, float]:
    settings = Settings(home=path.parent, embedder="off", judge="off")
    began, at_start = time.process_time(), peak()
    async with Engine(settings) as engine:
        report = await engine.vault().import_from(path)
    seconds, highest = time.process_time() - began, peak()
    tracemalloc.start()
    async with Engine(settings) as engine:
        await engine.warmup()
        index = tracemalloc.get_traced_memory()[0]
    return {
        "memories": report.added,
        "cpu_seconds": round(seconds),
        "interpreter_mb": round(at_start / MB),
        "peak_mb": round(highest / MB),
        "index_mb": round(index / MB),
        "beyond_index_mb": round((highest - index) / MB),
    }


def peak() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=int, default=200, help="the size of conversations.json")
    with tempfile.TemporaryDirectory() as folder:
        write_export(path := Path(folder, "export.zip"), int(parser.parse_args().megabytes * MB))
        print(json.dumps(asyncio.run(measure(path))))


if __name__ == "__main__":
    main()
