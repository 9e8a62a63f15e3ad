import torch
from torch import nn


class DoubleConv(nn.Sequential):
    """(conv => BN => ReLU) twice"""

    def __init__(self, in_channels, out_channels):
        super().__init__(
            nn.Conv2d(in_channels, out_channels, 3, padding=1),
            nn.BatchNorm2d(out_channels),
            nn.ReLU(inplace=True),
            nn.Conv2d(out_channels, out_channels, 3, padding=1),
            nn.BatchNorm2d(out_channels),
            nn.ReLU(inplace=True),
        )


class UNet(nn.Module):
    def __init__(self, in_channels=3, out_channels=1, features=(6, 12)):
        super().__init__()
        self.downs = nn.ModuleList()
        self.ups = nn.ModuleList()
        self.pool = nn.MaxPool2d(kernel_size=2, stride=2)
        for width in features:
            self.downs.append(DoubleConv(in_channels, width))
            in_channels = width
        self.bottleneck = DoubleConv(features[-1], features[-1] * 2)
        for width in reversed(features):
            self.ups.append(nn.ConvTranspose2d(width * 2, width, kernel_size=2, stride=2))
            self.ups.append(DoubleConv(width * 2, width))
        self.head = nn.Conv2d(features[0], out_channels, kernel_size=1)

    def forward(self, x):
        skips = []
        for down in self.downs:
            x = down(x)
            skips.append(x)
            x = self.pool(x)
        x = self.bottleneck(x)
        for idx in range(0, len(self.ups), 2):
            x = self.ups[idx](x)
            x = torch.cat((skips.pop(), x), dim=1)
            x = self.ups[idx + 1](x)
        return self.head(x)


def dice_loss(probs, target, eps=1e-6):
    assert probs.size() == target.size(), f"{probs.size()} vs {target.size()}"
    inter = (probs * target).sum(dim=(1, 2))
    union = probs.sum(dim=(1, 2)) + target.sum(dim=(1, 2))
    return 1 - ((2 * inter + eps) / (union + eps)).mean()


if __name__ == "__main__":
    images = torch.rand(4, 3, 20, 28)
    masks = (torch.rand(4, 20, 28) > 0.5).float()
    model = UNet()
    bce = nn.BCEWithLogitsLoss()
    opt = torch.optim.RMSprop(model.parameters(), lr=1e-4)
    for step in range(2):
        logits = model(images).squeeze(1)
        loss = bce(logits, masks) + dice_loss(torch.sigmoid(logits), masks)
        opt.zero_grad(set_to_none=True)
        loss.backward()
        opt.step()
    model.eval()
    with torch.inference_mode():
        prediction = model(images[0].unsqueeze(0)).sigmoid() > 0.5
    print(prediction.shape)
