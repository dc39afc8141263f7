"""The workers of a run: which are accepted, and which of them should get a package."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from stackbuild.cluster import host
from stackbuild.cluster.messages import Answer, Declined, Lost, Profile
from stackbuild.errors import WorkError
from stackbuild.events import Events
from stackbuild.jobs.budget import Budget, Demand
from stackbuild.units import counted, format_size


@dataclass(eq=False)
class Member:
    """A worker has a `profile` once it is accepted. It is `busy` while it is inspected, too."""

    address: str
    name: str
    profile: Profile | None = None
    busy: bool = True


def least_memory(demand: Demand) -> int:
    return demand.memory + demand.memory_per_job


class Crew:
    """`ours` describes the coordinator's host."""

    def __init__(self, ours: Mapping[str, str], events: Events) -> None:
        self.members: dict[str, Member] = {}
        self._ours = ours
        self._events = events
        self._refusals: list[str] = []
        self._has_accepted = False

    def update(self, present: Mapping[str, str]) -> list[Member]:
        """Forget the workers that left, and return those that are new."""
        known = {address: one for address, one in self.members.items() if address in present}
        new = [Member(address, name) for address, name in present.items() if address not in known]
        self.members = known | {member.address: member for member in new}
        return new

    def forget(self, member: Member) -> None:
        """If it is still there after all, it is inspected again."""
        if self.members.get(member.address) is member:
            del self.members[member.address]

    def judge(self, member: Member, answer: Answer) -> None:
        member.busy = False
        match answer:
            case Profile(theirs) if not host.differences(self._ours, theirs):
                member.profile, self._has_accepted = answer, True
                jobs = counted(answer.jobs, "job")
                self._events.say(f"worker {member.name}: {jobs}, {format_size(answer.memory)}")
            case Profile(theirs):
                self._refuse(member, host.differences(self._ours, theirs))
            case Declined(reason):
                self._refuse(member, reason)
            case Lost():
                self.forget(member)

    def _refuse(self, member: Member, reason: str) -> None:
        self._refusals.append(f"  {member.name}: {reason}")
        self._events.warn(f"worker {member.name} is refused: {reason}")

    @property
    def is_inspecting(self) -> bool:
        return any(member.busy and not member.profile for member in self.members.values())

    def accepted(self) -> Iterator[tuple[Member, Profile]]:
        return ((member, member.profile) for member in self.members.values() if member.profile)

    def check_not_all_refused(self) -> None:
        if self._refusals and not self._has_accepted and not self.is_inspecting:
            raise WorkError(
                "workers-refused",
                "\n".join(["every worker is refused:", *self._refusals]),
                hint="Run babs and the workers in one container image. See docs/cluster.md.",
            )

    def able(self, demand: Demand, declined: Collection[str]) -> list[Member]:
        """The workers with enough memory: first those that run the most jobs, then the smallest."""
        ranks = {
            member: (-Budget(profile.jobs, profile.memory).room(demand), profile.memory)
            for member, profile in self.accepted()
            if profile.memory >= least_memory(demand) and member.address not in declined
        }
        return sorted(ranks, key=ranks.__getitem__)
