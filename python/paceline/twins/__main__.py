"""What `paceline bench --engine torch` starts."""

from paceline.twins._worker import main

main()
