"""The larger teacher: ImageNet's ResNet-18 through its third stage. It is never shipped."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

WEIGHTS = "timm/resnet18.a1_in1k"  # Apache-2.0.
_CONTRAST = 3.0  # Brings a standardised face to the spread of ImageNet's inputs.
_BANDS = 4


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        narrowing = nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential(*(narrowing if stride > 1 else ()))

    def forward(self, values: Tensor) -> Tensor:
        change: Tensor = self.bn2(self.conv2(self.bn1(self.conv1(values)).relu_()))
        return change.add_(self.downsample(values)).relu_()


class ResNet(nn.Module):
    """The first stage keeps ImageNet's weights, which saves a quarter of the training."""

    def __init__(self, n_outputs: int, *, pretrained: bool = True) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(1, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(_Block(inputs, outputs), _Block(outputs, outputs))
            for inputs, outputs in ((64, 64), (64, 128), (128, 256))
        )
        self.requires_grad_(False)
        if pretrained:
            weights = load_file(hf_hub_download(WEIGHTS, "model.safetensors"))
            weights["conv1.weight"] = _CONTRAST * weights["conv1.weight"].sum(dim=1, keepdim=True)
            self.load_state_dict({name: weights[name] for name in self.state_dict()})
        self.layer2.requires_grad_()
        self.layer3.requires_grad_()
        self.head = nn.Sequential(
            nn.AdaptiveAvgPool2d((_BANDS, 1)),
            nn.Flatten(),
            nn.BatchNorm1d(256 * _BANDS),
            nn.Dropout(0.2),
            last := nn.Linear(256 * _BANDS, n_outputs),
        )
        nn.init.zeros_(last.weight)
        self.to(memory_format=torch.channels_last)

    def forward(self, faces: Tensor) -> Tensor:
        values = self.bn1(self.conv1(faces)).contiguous(memory_format=torch.channels_last)
        values = nn.functional.max_pool2d(values, 3, 2, 1).relu_()
        outputs: Tensor = self.head(self.layer3(self.layer2(self.layer1(values))))
        return outputs
