import pytest


@pytest.mark.parametrize(
    ("command_line", "status", "cause"),
    [
        ("trian faces", 2, "train"),
        ("train faces", 2, "--output"),
        ("train faces -o m --metod classic", 2, "--method"),
        ("train faces -o m --method clasic", 2, "classic"),
        ("train faces -o m -k forty", 2, "kaiser"),
        ("train faces -o m --size 64", 2, "64x64"),
        ("train faces -o m --size 9999x9999", 2, "1024"),
        ("train faces -o m --labels person", 2, "filename"),
        ("train fcaes -o m", 1, "fcaes: no such"),
        ("train empty -o m", 1, "no images"),
        ("train mated.png -o m", 1, "one image"),
        ("train faces -o empty", 1, "is a directory"),
        ("identify mated.png model.safetensors", 1, "not an eigenfaces model"),
        ("identify model.safetensors empty", 1, "no images"),
        ("identify model.safetensors mated.png --threshold low", 2, "threshold must be"),
        ("identify model.safetensors blank.png --threshold -1", 2, "threshold must be"),
        ("identify model.safetensors mated.png --json --csv", 2, "not both"),
        ("identify model.safetensors --figure impostor.png mated.png", 2, "not a figure"),
        ("verify model.safetensors mated.png blank.png", 1, "blank.png: no face"),
        ("gallery model.safetensors -o g --ks 0,99", 2, "between 0 and 59"),
        ("gallery model.safetensors -o mated.png", 1, "mated.png"),
        ("evaluate faces --method best", 2, "robust"),
        ("enroll model.safetensors mated.png impostor.png", 1, "NAME comes before"),
        ("enroll model.safetensors Ada blank.png", 1, "no face"),
        ("forget absent Ada", 1, "no such file"),
        ("verify mated.png", 2, "two images"),
        ("verify mated.png blank.png", 1, "blank.png: no face"),
        ("embed model.safetensors mated.png -o mated.txt", 2, ".npz or .csv"),
        ("embed model.safetensor mated.png -o p.npz", 1, "no such file"),
        ("embed mated.png model.safetensors -o p.npz", 2, "MODEL comes first"),
        ("embed model.safetensors blank.png -o p.npz", 1, "no face"),
        ("detect mated.png group.png --figure f.png", 2, "one image"),
        ("identify model.safetensors mated.png --only Ada", 1, "nobody called"),
        ("enroll model.safetensors Ada group.png --face 3", 1, "no face 3"),
        ("group mated.png -o faces", 2, "contains other files"),
        ("watch model.safetensors absent.mp4", 1, "no such file"),
        ("watch model.safetensors absent.mp4 --log mated.png", 2, "not a log"),
        ("watch model.safetensors mated.png", 1, "eigenfaces identify"),
        ("evaluate faces --ks 5,x", 2, "5,10,40"),
        ("forget model.safetensors Ada", 1, "nobody called"),
        ("compress model.safetensors mated.png -o model.safetensors", 2, "also an input"),
        ("compress model.safetensors mated.png -o group.png", 2, "not a compressed face"),
        ("compress model.safetensors mated.png -k 60 -o f", 2, "between 1 and 59"),
        ("decompress model.safetensors mated.png -o f.png", 1, "not a compressed face"),
        ("decompress model.safetensors blank.png -o mated.png", 2, "--force"),
        ("enroll model.safetensors faces/ mated.png", 1, "NAME comes before"),
        ("enroll model.safetensors Ada Lovelace mated.png", 1, "quote"),
        ("enroll model.safetensors SYNTHETIC-01 mated.png", 1, "spelling"),
        ("evaluate model.safetensors", 1, "is a model"),
        ("identify model.safetensors mated.png --csv --threshold low", 2, "threshold must be"),
        ("watch model.safetensors absent.mp4 -o o.mp4 --log o.mp4", 2, "both"),
        ("evaluate faces --ks 0", 2, "1 or more"),
        ("evaluate faces --pairs p.csv --folds 3", 2, "trains nothing"),
        ("evaluate faces --pairs p.csv --size 20x20", 2, "trains nothing"),
        ("fetch yale", 2, "orl"),
    ],
)
def test_invalid_command_prints_one_line_and_changes_no_file(
    run_cli, working_directory, command_line, status, cause
):
    before = {path: path.read_bytes() for path in working_directory.glob("[!.]*") if path.is_file()}
    result = run_cli(*command_line.split())
    [message] = result.stderr.splitlines()
    assert (result.status, result.stdout) == (status, "")
    assert cause in message
    assert {
        path: path.read_bytes() for path in working_directory.glob("[!.]*") if path.is_file()
    } == before
