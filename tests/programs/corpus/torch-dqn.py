import random
from collections import deque, namedtuple

import torch
import torch.nn as nn
import torch.nn.functional as F

Transition = namedtuple('Transition', ('state', 'action', 'next_state', 'reward'))
BATCH_SIZE = 12
GAMMA = 0.99
TAU = 0.005
n_observations = 5
n_actions = 3


class ReplayMemory(object):
    def __init__(self, capacity):
        self.memory = deque([], maxlen=capacity)

    def push(self, *args):
        self.memory.append(Transition(*args))

    def sample(self, batch_size):
        return random.sample(self.memory, batch_size)

    def __len__(self):
        return len(self.memory)


class DuelingDQN(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer1 = nn.Linear(n_observations, 32)
        self.layer2 = nn.Linear(32, 20)
        self.value = nn.Linear(20, 1)
        self.advantage = nn.Linear(20, n_actions)

    def forward(self, x):
        x = F.relu(self.layer2(F.relu(self.layer1(x))))
        adv = self.advantage(x)
        return self.value(x) + adv - adv.mean(dim=1, keepdim=True)


policy_net, target_net = DuelingDQN(), DuelingDQN()
target_net.load_state_dict(policy_net.state_dict())
optimizer = torch.optim.AdamW(policy_net.parameters(), lr=1e-4, amsgrad=True)
memory = ReplayMemory(100)
steps_done = 0


def select_action(state):
    global steps_done
    steps_done += 1
    if random.random() > 0.9 ** steps_done:
        with torch.no_grad():
            return policy_net(state).max(1).indices.view(1, 1)
    return torch.tensor([[random.randrange(n_actions)]], dtype=torch.long)


def optimize_model():
    if len(memory) < BATCH_SIZE:
        return None
    batch = Transition(*zip(*memory.sample(BATCH_SIZE)))
    q = policy_net(torch.cat(batch.state)).gather(1, torch.cat(batch.action))
    next_q = target_net(torch.cat(batch.next_state)).max(1)[0].detach()
    expected = next_q * GAMMA + torch.cat(batch.reward)
    loss = F.smooth_l1_loss(q, expected.unsqueeze(1))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return q


state = torch.randn(n_observations).unsqueeze(0)
for t in range(26):
    action = select_action(state)
    next_state = state + 0.1 * torch.randn(1, n_observations)
    memory.push(state, action, next_state, torch.tensor([1.0]))
    state = next_state
    q_values = optimize_model()
    for target, source in zip(target_net.parameters(), policy_net.parameters()):
        target.data.copy_(TAU * source.data + (1 - TAU) * target.data)
