"""Shares the job and memory budgets between running builds."""
