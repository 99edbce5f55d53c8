from: prod
prod: true
