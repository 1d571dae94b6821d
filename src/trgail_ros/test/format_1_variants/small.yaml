layers: [4]
memory: 3
components: 2
updates: 50
