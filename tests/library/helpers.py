def count_chips(library):
    return {
        directory.name: len(list(directory.glob("*.jpg")))
        for directory in library.iterdir()
        if directory.is_dir()
    }
