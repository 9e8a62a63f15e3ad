import torch
import torch.nn as nn
import torch.nn.functional as F
from torch.nn.parameter import Parameter

num_nodes, num_features, num_classes = 19, 11, 4


def normalize(adj):
    adj = adj + torch.eye(adj.size(0))
    d = adj.sum(1).pow(-0.5)
    return d.view(-1, 1) * adj * d.view(1, -1)


class GraphConvolution(nn.Module):
    def __init__(self, in_features, out_features):
        super().__init__()
        self.weight = Parameter(torch.empty(in_features, out_features))
        self.bias = Parameter(torch.zeros(out_features))
        self.reset_parameters()

    def reset_parameters(self):
        stdv = 1. / self.weight.size(1) ** 0.5
        self.weight.data.uniform_(-stdv, stdv)

    def forward(self, input, adj):
        return torch.mm(adj, torch.mm(input, self.weight)) + self.bias


class GraphAttention(nn.Module):
    def __init__(self, in_features, out_features):
        super().__init__()
        self.W = nn.Linear(in_features, out_features, bias=False)
        self.a = Parameter(torch.randn(2, out_features))

    def forward(self, h, adj):
        Wh = self.W(h)
        scores = torch.einsum('nf,kf->kn', Wh, self.a)
        e = F.leaky_relu(scores[0].unsqueeze(1) + scores[1].unsqueeze(0), 0.2)
        attention = torch.where(adj > 0, e, -9e15 * torch.ones_like(e))
        return F.elu(torch.matmul(F.softmax(attention, dim=1), Wh))


class Net(nn.Module):
    def __init__(self, nheads=3):
        super().__init__()
        self.nheads = nheads
        for i in range(nheads):
            setattr(self, 'head_{}'.format(i), GraphAttention(num_features, 7))
        self.gc = GraphConvolution(7 * nheads, num_classes)

    def forward(self, x, adj):
        x = torch.cat([getattr(self, 'head_%d' % i)(x, adj) for i in range(self.nheads)], dim=1)
        return F.log_softmax(self.gc(x, adj), dim=1)


features = torch.randn(num_nodes, num_features)
labels = torch.randint(num_classes, (num_nodes,))
edge_index = torch.randint(num_nodes, (2, 40))
adj = torch.zeros(num_nodes, num_nodes)
adj[edge_index[0], edge_index[1]] = 1
adj = normalize(torch.maximum(adj, adj.t()))
idx_train = torch.LongTensor(range(12))

model = Net()
optimizer = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=5e-4)
for epoch in range(5):
    optimizer.zero_grad()
    output = model(features, adj)
    loss_train = F.nll_loss(output[idx_train], labels[idx_train])
    loss_train.backward()
    optimizer.step()
preds = output.max(1)[1].type_as(labels)
accuracy = preds[12:].eq(labels[12:]).double().mean()
