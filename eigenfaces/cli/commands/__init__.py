"""One module for each command. Each defines ``run_NAME``, and imports the library lazily."""
