"""Inference of labels from file paths. An ambiguous layout raises an error."""

import re
from collections import Counter
from collections.abc import Sequence

from eigenfaces.errors import CollectionError, OptionError
from eigenfaces.loader.files import IMAGE_SUFFIX, VIDEO_SUFFIX
from eigenfaces.text import format_truncated_list, normalize_text

type _PathParts = list[str]

_COPY_SUFFIX = re.compile(r"( - | )copy( \d+| \(\d+\))?$", re.IGNORECASE)
_NUMBERED_NAME = re.compile(r"(.+?)(?:\s*\(\d+\)|[\s_.#-]+\d+(?:\s*\(\d+\))?)")
_TIMESTAMPED_NAME = re.compile(r"(.+?)[ _-]+(?:(?:IMG|DSC|PXL)[_-]?\d|(?:19|20)\d\d-?\d\d-?\d\d).*")
# The names that cameras and programs generate: a generic word or a date. Other wrong inferences
# are detected during training, when the labels are compared with the faces.
_GENERATED_NAME = re.compile(
    r"(_?(img|image|dsc[nf]?|pxl|photo|frame|user)([\W_]*\d{3,}.*)?|\d{4}[-_]?\d\d[-_]?\d\d.*|)",
    re.IGNORECASE,
)
_SPLIT_NAME = re.compile(r"(train|test|val)(ing|id|idation)?", re.IGNORECASE)


def extract_labels(paths: Sequence[str], rule: str, root_name: str, *, is_zip: bool) -> list[str]:
    """Return the label of each relative path, or an empty string where ``rule`` gives none."""
    split_paths = [normalize_text(path).split("/") for path in paths]
    match rule:
        case "auto":
            return _infer_from_layout(_strip_common_root(split_paths), is_zip)
        case "none":
            return [""] * len(paths)
        case "folder":
            return [[root_name, *parts][-2] for parts in split_paths]
        case "top":
            return _get_top_directories(_strip_common_root(split_paths))
        case "filename":
            return [_parse_file_name(parts[-1]) for parts in split_paths]
    try:
        pattern = re.compile(normalize_text(rule))
    except re.PatternError as error:
        raise OptionError(f"labels is not a valid pattern: {error}") from error
    if not pattern.groups:
        raise OptionError(
            "labels must be auto, folder, top, filename, none, or a pattern with the name in "
            f"(parentheses), got {rule!r}"
        )
    return [
        ((match := pattern.search("/".join(parts))) and match[1]) or "" for parts in split_paths
    ]


def unify_case(labels: list[str]) -> list[str]:
    """Replace labels that differ only in case by the first of them."""
    spellings: dict[str, str] = {}
    return [spellings.setdefault(label.casefold(), label) for label in labels]


def _infer_from_layout(paths: list[_PathParts], is_zip: bool) -> list[str]:
    if nested := [parts for parts in paths if len(parts) > 2]:
        raise _build_ambiguity_error(
            "the images are in nested directories",
            nested,
            f"--labels top names this one '{nested[0][0]}', and --labels folder '{nested[0][-2]}'",
        )
    top_level = [parts for parts in paths if len(parts) == 1]
    if len(top_level) == len(paths):
        return _infer_from_file_names([name for [name] in paths])
    if 2 * len(top_level) > len(paths):
        raise _build_ambiguity_error(
            "most images are outside the people's directories",
            top_level,
            "use --labels filename, or --labels top to skip those",
        )
    if all(_SPLIT_NAME.fullmatch(parts[0]) for parts in paths):
        raise _build_ambiguity_error(
            "the directories are named like the splits of a dataset, not like people",
            paths,
            "pass one of them, or use --labels filename",
        )
    if not top_level and len({directory for directory, _ in paths}) == 1:
        return _infer_from_single_directory(paths, is_zip)
    return _get_top_directories(paths)


def _infer_from_single_directory(paths: list[_PathParts], is_zip: bool) -> list[str]:
    """A single directory is one subject, unless it merely contains a flat collection."""
    try:
        labels = _infer_from_file_names([name for _, name in paths])
    except CollectionError:
        labels = []
    directory = paths[0][0]
    if len(set(labels)) < 2 or any(directory.casefold() in label.casefold() for label in labels):
        return [directory] * len(paths)
    if is_zip:
        return labels
    if len(set(labels)) == len(labels):
        return [directory] * len(paths)
    raise _build_ambiguity_error(
        "there is one directory, but its files seem to name several people",
        paths,
        f"use --labels filename, or --labels folder if all show '{directory}'",
    )


def _infer_from_file_names(file_names: list[str]) -> list[str]:
    labels = [_parse_file_name(name) for name in file_names]
    # The labels that are a complete stem, from which no number or tag was removed.
    stems = {
        label for label, name in zip(labels, file_names, strict=True) if label == _get_stem(name)
    }
    # In alice1, alice2, bob1 and bob2, the digits number the images. In s1, s2 and s3 they may not.
    prefixes = {stem: re.sub(r"(?<=\D)\d+$", "", stem) for stem in stems}
    digits_number_images = sum(count > 1 for count in Counter(prefixes.values()).values()) > 1
    first_word_counts = Counter(map(_get_first_word, stems))
    distinct_labels = set(labels)

    def is_ambiguous(label: str) -> bool:
        if _GENERATED_NAME.fullmatch(prefixes.get(label, label)) or _NUMBERED_NAME.fullmatch(label):
            return True  # In the second case there are two numbers, and either may be the subject.
        if label not in stems:
            return False
        if label != prefixes[label] or label.isdigit():
            return not digits_number_images
        word = _get_first_word(label)  # As in al_happy with al_sad, or "Jen at home" with Jen_1.
        is_shared = word in distinct_labels or (first_word_counts[word] > 1 and " " not in label)
        return word != label and is_shared

    pairs = zip(file_names, labels, strict=True)
    if ambiguous := [[name] for name, label in pairs if is_ambiguous(label)]:
        raise _build_ambiguity_error(
            "the file names do not identify the people unambiguously",
            ambiguous,
            "put each person in a directory; or use --labels folder if all show one person, "
            "--labels filename if each name without its trailing _number is the person, "
            r'or a pattern such as --labels "User\.(\d+)"',
        )
    return unify_case([prefixes.get(label, label) for label in labels])


def _parse_file_name(file_name: str) -> str:
    """Return the label in ``alice_03.jpg``, ``Ada Lovelace (2).jpg`` or ``subject01.happy``."""
    stem = _get_stem(file_name)
    if match := _TIMESTAMPED_NAME.fullmatch(stem) or _NUMBERED_NAME.fullmatch(stem):
        return match[1]
    # In john.smith.png, the second word is probably a part of the name, not a tag.
    tagged = re.fullmatch(r"([^\s.]{2,})\.[^\s.]+", stem)
    return tagged[1] if tagged and (tagged[1][-1].isdigit() or stem == file_name) else stem


def _get_top_directories(paths: list[_PathParts]) -> list[str]:
    return [parts[0] if len(parts) > 1 else "" for parts in paths]


def _get_first_word(label: str) -> str:
    return re.split(r"[\s_.-]", label)[0]


def _get_stem(file_name: str) -> str:
    return _COPY_SUFFIX.sub("", VIDEO_SUFFIX.sub("", IMAGE_SUFFIX.sub("", file_name)))


def _strip_common_root(paths: list[_PathParts]) -> list[_PathParts]:
    """Remove the leading directories that contain the entire collection."""
    while len({parts[0] for parts in paths}) == 1 and any(len(parts) > 2 for parts in paths):
        stripped = [parts[1:] for parts in paths]
        if 2 * sum(len(parts) == 1 for parts in stripped) > len(stripped):
            break
        paths = stripped
    return paths


def _build_ambiguity_error(problem: str, paths: list[_PathParts], remedy: str) -> CollectionError:
    examples = format_truncated_list(["/".join(parts) for parts in paths])
    return CollectionError(f"{problem} ({examples}): {remedy}")
