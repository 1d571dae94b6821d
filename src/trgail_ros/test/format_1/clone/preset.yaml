layers: [4]
updates: 5
