"""Paceline's models in PyTorch: what its tests hold the C against, and what `paceline bench
--engine torch` runs. They need the extra `paceline[twins]`, and each is imported on request.

`tgn` and `resnet` load a run's model.safetensors as it is. `bert` trains Transformers' models.
"""
