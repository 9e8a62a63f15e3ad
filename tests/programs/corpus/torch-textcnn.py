# -*- coding: utf-8 -*-
import torch
import torch.nn as nn
import torch.nn.functional as F
import torch.utils.data as Data


class Config:
    """配置参数"""
    vocab_size = 60
    embed_dim = 14
    num_filters = 6
    filter_sizes = (2, 3, 4)
    num_classes = 5
    pad_size = 17      # 每句话的长度
    batch_size = 8


class TextSet(Data.Dataset):
    def __init__(self, n):
        self.ids = torch.randint(0, Config.vocab_size, (n, Config.pad_size))
        self.y = torch.randint(0, Config.num_classes, (n,))

    def __getitem__(self, i):
        return {'input_ids': self.ids[i], 'label': self.y[i]}

    def __len__(self):
        return self.ids.shape[0]


class TextCNN(nn.Module):
    def __init__(self, config):
        super(TextCNN, self).__init__()
        self.embedding = nn.Embedding(config.vocab_size, config.embed_dim)
        self.convs = nn.ModuleList(
            [nn.Conv2d(1, config.num_filters, (k, config.embed_dim)) for k in config.filter_sizes])
        self.dropout = nn.Dropout(0.5)
        self.fc = nn.Linear(config.num_filters * len(config.filter_sizes), config.num_classes)

    def conv_and_pool(self, x, conv):
        x = F.relu(conv(x)).squeeze(3)  # 卷积
        return F.max_pool1d(x, x.size(2)).squeeze(2)  # 池化

    def forward(self, input_ids):
        out = self.embedding(input_ids).unsqueeze(1)
        out = torch.cat([self.conv_and_pool(out, conv) for conv in self.convs], 1)
        return self.fc(self.dropout(out))


config = Config()
train_iter = Data.DataLoader(TextSet(25), config.batch_size, True)
model = TextCNN(config)
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
confusion = torch.zeros(config.num_classes, config.num_classes, dtype=torch.int64)

for epoch in range(2):
    for batch in train_iter:
        batch = {k: v.to('cpu') for k, v in batch.items()}
        outputs = model(batch['input_ids'])
        model.zero_grad()
        loss = F.cross_entropy(outputs, batch['label'])
        loss.backward()
        optimizer.step()
        predic = torch.max(outputs.data, 1)[1]
        for t, p in zip(batch['label'], predic):
            confusion[t, p] += 1
    print('第{}轮 损失: {:.4f}'.format(epoch + 1, loss.item()))
recall = confusion.diag() / confusion.sum(1).clamp(min=1)
