from trgail_ros.cli import main

main()
