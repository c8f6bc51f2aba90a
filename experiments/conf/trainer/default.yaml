# Keywords of Lightning's Trainer. Add any other with a plus: +trainer.accumulate_grad_batches=2
accelerator: auto
devices: 1
num_nodes: 1
# auto: bf16-mixed where the hardware computes in bfloat16, 16-mixed on older GPUs, otherwise 32-true.
precision: auto
max_epochs: ${budget.epochs}
enable_progress_bar: true
