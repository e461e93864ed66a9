"""A real Dask cluster on the loopback address."""

import importlib
import os
import socket

import dask
import psutil
import pytest
from distributed import Client, LocalCluster, SchedulerPlugin
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import nofluke

X, Y = make_classification(80, 4, random_state=0)
OWN_MODELS = """
import os
from sklearn.tree import DecisionTreeClassifier
class Tree(DecisionTreeClassifier):
    pass
class Dies(DecisionTreeClassifier):
    def fit(self, X, y):
        # Some versions of Dask never restart a worker that dies before its nanny sees it running.
        from distributed import get_client, get_worker
        async def started(dask_worker):
            await dask_worker.process.running.wait()
        get_client().run(started, nanny=True, workers=[get_worker().address])
        os._exit(1)
"""


@pytest.fixture(scope="module")
def client():
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **where) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def own(client, tmp_path, monkeypatch):
    """A module that the workers, which are already running, cannot import."""
    client.wait_for_workers(2)
    (tmp_path / f"{tmp_path.name}.py").write_text(OWN_MODELS)
    monkeypatch.syspath_prepend(tmp_path)
    return importlib.import_module(tmp_path.name)


def test_the_test_cluster_listens_on_the_loopback_address_only(client):
    processes = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]
    sockets = [found for process in processes for found in process.net_connections()]
    assert {found.laddr.ip for found in sockets if found.status == "LISTEN"} == {"127.0.0.1"}


def test_an_address_gives_the_local_numbers(client, own):
    models = {"own": own.Tree(), "bayes": GaussianNB()}
    there = nofluke.compare(models, X, Y, repeats=1, scheduler=client.scheduler.address)
    assert there.pairs == nofluke.compare(models, X, Y, repeats=1, n_jobs=1).pairs


def test_a_worker_killed_mid_run_costs_only_its_current_fits(client, own, tmp_path):
    victim, store = next(iter(client.run(os.getpid).values())), tmp_path / "store"
    finished, saved_by_then = set(), []

    class KillAtTheTenthTask(SchedulerPlugin):
        def transition(self, key, start, finish, *args, **kwargs):
            if finish == "memory":
                finished.add(key)
            if len(finished) == 10 and not saved_by_then:
                os.kill(victim, 9)
                saved_by_then.append(len(list(store.glob("fits/*.npz"))))

    client.cluster.scheduler.add_plugin(KillAtTheTenthTask())
    models = {"tree": own.Tree(), "bayes": GaussianNB()}
    there = nofluke.compare(models, X, Y, scheduler=client, store=store)
    assert 4 <= saved_by_then[0] < there.fits.run == 60
    here = nofluke.compare({**models, "tree": DecisionTreeClassifier()}, X, Y, n_jobs=1)
    assert there.pairs == here.pairs


def test_no_model_is_blamed_when_workers_die_as_they_receive_the_data(client, own):
    scheduler, killed = client.cluster.scheduler, []

    class KillAtTheDataTask(SchedulerPlugin):
        def transition(self, key, start, finish, *args, **kwargs):
            if finish == "processing" and key.startswith("nofluke-data") and len(killed) < 2:
                killed.append(scheduler.tasks[key].processing_on.pid)
                os.kill(killed[-1], 9)

    scheduler.add_plugin(KillAtTheDataTask())
    models = {"tree": own.Tree(), "bayes": GaussianNB()}
    result = nofluke.compare(models, X, Y, cv=2, repeats=1, scheduler=client)
    assert len(killed) == 2 and not result.failures


def test_a_model_that_kills_workers_fails_alone(client, own):
    models = {"dies": own.Dies(), "bayes": GaussianNB(), "tree": DecisionTreeClassifier()}
    with pytest.warns(nofluke.NoflukeWarning, match="dies failed"):
        result = nofluke.compare(models, X, Y, cv=2, repeats=1, scheduler=client)
    assert list(result.failures) == ["dies"] and len(result.pairs) == 1


def test_an_unreachable_scheduler_gets_a_clear_error():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(nofluke.InputError, match="Cannot reach a Dask scheduler"):
            nofluke.compare([GaussianNB(), DecisionTreeClassifier()], X, Y, scheduler=address)
