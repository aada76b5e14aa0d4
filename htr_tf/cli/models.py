"""`htr-tf models`"""

from typing import Annotated

import typer


def models(as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False) -> None:
    """List the shipped models."""
    import json

    from htr_tf.models import DEFAULT_MODEL, shipped_models
    from htr_tf.recognition import RECOGNISER_KINDS

    shipped = sorted(shipped_models(), key=lambda model: model.manifest.kind not in RECOGNISER_KINDS)
    if as_json:
        entries = [
            {
                "name": model.name,
                "kind": model.manifest.kind,
                "languages": model.manifest.languages,
                "description": model.manifest.description,
                "folder": str(model.folder),
            }
            for model in shipped
        ]
        print(json.dumps(entries, ensure_ascii=False, indent=2))
        return
    rows = [("NAME", "KIND", "LANGUAGES", "DESCRIPTION")]
    for model in shipped:
        manifest = model.manifest
        description = manifest.description + (" (default)" if model.name == DEFAULT_MODEL else "")
        rows.append((model.name, manifest.kind, ", ".join(manifest.languages) or "any", description))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
