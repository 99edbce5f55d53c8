from: z
z: true
