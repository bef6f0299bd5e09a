"""In-memory migration of older model formats to the current one."""

from eigenfaces.storage.container import StoredTensor
from eigenfaces.storage.description import Description


def migrate_in_place(
    description: Description, tensors: dict[str, StoredTensor], version: int
) -> None:
    if version < 2:
        # Format 1 predates the weights, so its alignment and thresholds are computed on loading.
        description["weights"] = description["framing"] = None
        if description["plain_texture"]:  # No current method scales its embeddings that way.
            del tensors["components"]
