"""From what was detected to where the stage goes. Arrays in, plain data out."""
