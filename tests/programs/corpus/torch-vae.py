import torch
from torch import nn, optim
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset
from tqdm import tqdm

latent_dim = 6
batch_size = 16


class ConvVAE(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Conv2d(1, 8, 3, stride=2, padding=1),
            nn.ReLU(),
            nn.Conv2d(8, 12, 3, stride=2, padding=1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(12 * 7 * 7, latent_dim * 2),
        )
        self.decoder = nn.Sequential(
            nn.Linear(latent_dim, 588),
            nn.Unflatten(1, (12, 7, 7)),
            nn.ConvTranspose2d(12, 8, 3, stride=2, padding=1, output_padding=1),
            nn.ReLU(),
            nn.ConvTranspose2d(8, 1, 3, stride=2, padding=1, output_padding=1),
            nn.Sigmoid(),
        )

    @staticmethod
    def reparameterize(mu, logvar):
        std = torch.exp(0.5 * logvar)
        return mu + torch.randn_like(std) * std

    def forward(self, x):
        mu, logvar = self.encoder(x).chunk(2, dim=1)
        return self.decoder(self.reparameterize(mu, logvar)), mu, logvar


def loss_function(recon_x, x, mu, logvar):
    BCE = F.binary_cross_entropy(recon_x.view(-1, 784), x.view(-1, 784), reduction='sum')
    KLD = -0.5 * torch.sum(1 + logvar - mu.pow(2) - logvar.exp(), dim=1)
    return BCE + KLD.sum()


digits = torch.rand(42, 28, 28).unsqueeze(1)
train_loader = DataLoader(TensorDataset(digits), batch_size=batch_size, shuffle=True)
model = ConvVAE()
optimizer = optim.Adam(model.parameters(), lr=1e-3)

for epoch in range(1, 3):
    train_loss = 0
    bar = tqdm(train_loader, desc=f"epoch {epoch}", leave=False)
    for (data,) in bar:
        optimizer.zero_grad()
        recon, mu, logvar = model(data)
        loss = loss_function(recon, data, mu, logvar)
        loss.backward()
        train_loss += loss.item()
        optimizer.step()
        bar.set_postfix(loss=loss.item() / len(data))
    print('====> Epoch: {} Average loss: {:.4f}'.format(epoch, train_loss / len(train_loader.dataset)))

with torch.no_grad():
    z = torch.randn(9, latent_dim)
    samples = model.decoder(z).cpu()
    grid = samples.view(3, 3, 28, 28).permute(0, 2, 1, 3).reshape(84, 84).numpy()
