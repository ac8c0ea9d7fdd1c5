# The static programs that run inside a sandbox.
