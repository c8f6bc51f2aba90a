# A new or empty folder, or one that holds an unfinished render with the same settings.
output_dir: ???
frames: 1000
subjects: 100
height: 256
width: 256
# scene: the thesis's camera. head: the head fills the frame.
framing: scene
# Another value gives other people. It is data.generator_seed of data=synthetic.
seed: 0
