"""The command line: parse, call the library, print. Slow imports wait inside the commands."""
