# I'm trying to predict house prices from 13 features. It runs, but why is my validation loss so high?
import copy
import numpy as np
import torch
import torch.nn as nn
from collections import OrderedDict
from sklearn.model_selection import train_test_split

X = np.random.rand(103, 13)
y = X @ np.random.rand(13) + 0.1 * np.random.randn(103)
X = (X - X.mean(axis=0)) / X.std(axis=0)
X_train, X_val, y_train, y_val = train_test_split(X, y, test_size=0.2, random_state=42)

X_train = torch.from_numpy(X_train).float()
y_train = torch.tensor(y_train, dtype=torch.float32).reshape(-1, 1)
X_val = torch.FloatTensor(X_val)
y_val = torch.FloatTensor(y_val).unsqueeze(1)

model = nn.Sequential(OrderedDict([
    ('fc1', nn.Linear(13, 24)),
    ('bn1', nn.BatchNorm1d(24)),
    ('relu1', nn.ReLU()),
    ('fc2', nn.Linear(24, 9)),
    ('relu2', nn.ReLU()),
    ('out', nn.Linear(9, 1)),
]))
loss_fn = nn.MSELoss()
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, 'min', patience=2)

batch_size = 10
best_mse = np.inf
history = []
for epoch in range(4):
    model.train()
    permutation = torch.randperm(X_train.size()[0])
    for i in range(0, X_train.size()[0], batch_size):
        indices = permutation[i:i+batch_size]
        batch_x, batch_y = X_train[indices], y_train[indices]
        loss = loss_fn(model(batch_x), batch_y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    model.eval()
    y_pred = model(X_val)
    mse = float(loss_fn(y_pred, y_val).detach())
    scheduler.step(mse)
    history.append(mse)
    if mse < best_mse:
        best_mse = mse
        best_weights = copy.deepcopy(model.state_dict())

model.load_state_dict(best_weights)
residuals = (y_pred - y_val).detach().numpy().flatten()
print("RMSE: %.2f" % np.sqrt(best_mse))
