methods: [bc]
source: shipped
seeds: [0]
episodes: 10
variants: {quick: {clone_updates: 20, arms: 8}}
