b: [x]
