import torch
import torch.nn as nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence
from torch.utils.data import DataLoader, Dataset


class ReviewDataset(Dataset):
    def __init__(self, n, vocab_size):
        self.reviews = [torch.randint(1, vocab_size, (4 + i % 6,)) for i in range(n)]
        self.labels = [i % 2 for i in range(n)]

    def __len__(self):
        return len(self.reviews)

    def __getitem__(self, idx):
        return self.reviews[idx], self.labels[idx]


def collate_fn(batch):
    texts, labels = zip(*batch)
    lengths = torch.tensor([len(t) for t in texts])
    return pad_sequence(texts, batch_first=True), lengths, torch.tensor(labels).float()


class SentimentRNN(nn.Module):
    def __init__(self, vocab_size, embed_dim=12, hidden_dim=16):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, embed_dim, padding_idx=0)
        self.lstm = nn.LSTM(embed_dim, hidden_dim, num_layers=2, batch_first=True, bidirectional=True, dropout=0.2)
        self.fc = nn.Linear(hidden_dim * 4, 1)

    def forward(self, text, lengths):
        packed = pack_padded_sequence(self.embedding(text), lengths.cpu(), batch_first=True, enforce_sorted=False)
        packed_out, (hidden, cell) = self.lstm(packed)
        out, _ = pad_packed_sequence(packed_out, batch_first=True)
        mean = out.sum(dim=1) / lengths.unsqueeze(1)
        last = torch.cat([hidden[-2], hidden[-1]], dim=1)
        return self.fc(torch.cat([mean, last], dim=1)).squeeze(1)


loader = DataLoader(ReviewDataset(23, 50), batch_size=5, collate_fn=collate_fn)
model = SentimentRNN(50)
criterion = nn.BCEWithLogitsLoss()
optimizer = torch.optim.Adam(model.parameters())

all_preds = []
for text, lengths, labels in loader:
    optimizer.zero_grad()
    predictions = model(text, lengths)
    loss = criterion(predictions, labels)
    loss.backward()
    optimizer.step()
    acc = (torch.round(torch.sigmoid(predictions)) == labels).float().mean()
    all_preds.append(predictions.detach())
scores = torch.cat(all_preds)
print(scores.shape, acc)
