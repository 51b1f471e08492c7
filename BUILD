# The op library is //custom_ops:all. Python packaging is in pyproject.toml and setup.py.
