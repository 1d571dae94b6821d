# To clone demos of varied looks: `trgail bc --cameras front wrist --preset THIS_FILE`.
picture_shift: 4
updates: 6000
