from trgail_ros.cli.main import main

main()
