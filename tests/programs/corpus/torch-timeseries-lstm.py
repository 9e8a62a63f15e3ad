import numpy as np
import torch
import torch.nn as nn
from torch.autograd import Variable


def sliding_windows(data, seq_length):
    x, y = [], []
    for i in range(len(data) - seq_length):
        x.append(data[i:(i + seq_length)])
        y.append(data[i + seq_length, 0])
    return np.array(x), np.array(y)


t = np.linspace(0, 20, 90)
series = np.stack([np.sin(t), np.cos(t), t / 20], axis=1)
x, y = sliding_windows(series, 7)
train_size = int(len(y) * 0.67)

trainX = Variable(torch.Tensor(x[:train_size]))
trainY = Variable(torch.Tensor(y[:train_size])).view(-1, 1)
testX = Variable(torch.Tensor(x[train_size:]))


class Forecaster(nn.Module):
    def __init__(self, input_size, hidden_size, num_layers):
        super(Forecaster, self).__init__()
        self.num_layers = num_layers
        self.hidden_size = hidden_size
        self.conv = nn.Conv1d(input_size, 8, kernel_size=3, padding=1)
        self.lstm = nn.LSTM(input_size=8, hidden_size=hidden_size, num_layers=num_layers, batch_first=True)
        self.fc = nn.Linear(hidden_size, 1)

    def forward(self, x):
        x = torch.relu(self.conv(x.permute(0, 2, 1))).permute(0, 2, 1)
        h_0 = torch.zeros(self.num_layers, x.size(0), self.hidden_size)
        c_0 = torch.zeros(self.num_layers, x.size(0), self.hidden_size)
        out, (h_n, _) = self.lstm(x, (h_0, c_0))
        return self.fc(out[:, -1, :])


lstm = Forecaster(3, 11, 2)
criterion = torch.nn.MSELoss()
optimizer = torch.optim.Adam(lstm.parameters(), lr=0.01)

for epoch in range(6):
    outputs = lstm(trainX)
    optimizer.zero_grad()
    loss = criterion(outputs, trainY)
    loss.backward()
    optimizer.step()
    if epoch % 2 == 0:
        print("Epoch: %d, loss: %1.5f" % (epoch, loss.item()))

lstm.eval()
forecast = lstm(testX).data.numpy()
everything = np.concatenate([outputs.detach().numpy(), forecast], axis=0)
error = np.abs(everything[:, 0] - y)
