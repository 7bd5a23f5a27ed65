"""The work behind both the command line and the server: teaching, answering and describing."""
