"""One module per subcommand of `weir`, each with a click `command`."""
