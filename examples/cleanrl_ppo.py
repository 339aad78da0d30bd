"""Masked PPO (Schulman et al., 2017) on the 20-city TSP, in one file, in the manner of CleanRL.

Usage: python examples/cleanrl_ppo.py [STEPS]
"""

import sys

import gymnasium
import numpy as np
import torch
from gymnasium.wrappers.vector import NormalizeReward, RecordEpisodeStatistics
from torch import nn
from torch.distributions import Categorical

TOTAL_STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
ENVS, ROLLOUT, EPOCHS, MINIBATCHES = 128, 32, 2, 16
LEARNING_RATE, GAMMA, LAMBDA, CLIP, ENTROPY, VALUE = 3e-3, 1.0, 0.8, 0.2, 0.01, 0.5
WIDTH, SEED = 32, 0


def mlp(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, WIDTH), nn.ReLU(), nn.Linear(WIDTH, outputs))


class Agent(nn.Module):
    """Rates every city with the same layers, beside the mean of the unvisited ones."""

    def __init__(self):
        super().__init__()
        self.encode, self.actor, self.critic = mlp(9, WIDTH), mlp(2 * WIDTH, 1), mlp(WIDTH, 1)

    def forward(self, obs):
        points, unvisited = obs["coordinates"], obs["action_mask"]
        landmarks = torch.stack([obs["current"], obs["first"], unvisited], 1)
        landmarks = landmarks @ points / landmarks.sum(2, keepdim=True).clamp(min=1)
        offsets = 4 * (points[:, :, None] - landmarks[:, None])
        cities = self.encode(torch.cat([offsets.flatten(2), offsets.norm(dim=3)], 2))
        total, count = unvisited[:, None] @ cities, unvisited.sum(1)[:, None, None]
        logits = self.actor(torch.cat([cities, (total / count).expand_as(cities)], 2))[..., 0]
        policy = Categorical(logits=logits.masked_fill(unvisited == 0, -torch.inf))
        return policy, self.critic(total / points.shape[1]).flatten()


def tensors(arrays):
    return {key: torch.as_tensor(array, dtype=torch.float32) for key, array in arrays.items()}


torch.manual_seed(SEED)
envs = gymnasium.make_vec("l2o_envs:l2o/TSPConstruct-v0", num_envs=ENVS, n=20)
statistics = RecordEpisodeStatistics(envs, buffer_length=1000)  # sees the rewards unscaled
envs = NormalizeReward(statistics, gamma=GAMMA)
agent = Agent()
optimizer = torch.optim.Adam(agent.parameters(), eps=1e-5)
obs, ended = tensors(envs.reset(seed=SEED)[0]), np.zeros(ENVS, bool)

for step in range(0, TOTAL_STEPS, ENVS * ROLLOUT):
    optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / TOTAL_STEPS)

    # Collect a rollout. The step after an episode's last only resets: its action is not played.
    rollout = []
    with torch.no_grad():
        for _ in range(ROLLOUT):
            policy, value = agent(obs)
            action = policy.sample()
            next_obs, reward, terminated, truncated, _ = envs.step(action.numpy())
            choice = {"action": action, "log_prob": policy.log_prob(action), "value": value}
            result = {"reward": reward, "terminated": terminated, "played": ~ended}
            rollout.append(obs | choice | tensors(result))
            obs, ended = tensors(next_obs), terminated | truncated
        next_value, advantage = agent(obs)[1], 0.0

    # Generalised advantage estimation. A resetting step holds the last observation, whose value
    # a truncated episode needs. Its own advantage is zero, so none leaks between episodes.
    for now in reversed(rollout):
        error = now["reward"] + GAMMA * (1 - now["terminated"]) * next_value - now["value"]
        advantage = now["played"] * (error + GAMMA * LAMBDA * advantage)
        now["advantage"], next_value = advantage, now["value"]

    # Optimise the clipped objective on the steps that were played.
    data = {key: torch.cat([now[key] for now in rollout]) for key in rollout[0]}
    played = data["played"].nonzero().flatten()
    for _ in range(EPOCHS):
        for indices in played[torch.randperm(len(played))].tensor_split(MINIBATCHES):
            batch = {key: column[indices] for key, column in data.items()}
            policy, value = agent(batch)
            ratio = (policy.log_prob(batch["action"]) - batch["log_prob"]).exp()
            gain = (batch["advantage"] - batch["advantage"].mean()) / batch["advantage"].std()
            surrogate = torch.min(gain * ratio, gain * ratio.clamp(1 - CLIP, 1 + CLIP))
            value_error = (batch["value"] + batch["advantage"] - value).square()
            loss = (VALUE * value_error - surrogate - ENTROPY * policy.entropy()).mean()
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
            optimizer.step()

    length = -np.mean(statistics.return_queue)
    print(f"{step + ENVS * ROLLOUT:>9,} steps: mean tour length {length:.3f}")
