# Each target first sets up the virtual environment that it needs.
PYTHON ?= python3
VENV ?= .venv
PEER ?= .venv-mediapipe
# Extra requirements, such as pinned versions.
PINS ?=
BIN = $(VENV)/bin

.PHONY: demo test lint labels models scoreboard benchmark deb install

demo: $(VENV)/.installed
	$(BIN)/lidwatch demo

test: $(VENV)/.with-test
	$(BIN)/pytest -q

lint: $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# For a folder of your own as well: make labels VIDEOS=my-videos
labels: $(PEER)/.installed
	$(PEER)/bin/python -m tools.label $(if $(VIDEOS),"$(VIDEOS)")

# The decision is fitted last, on what the new networks see.
RECIPE = detector=22000 head_pose=32000 eye_state=100000 mouth=36000 ppca ipd
models: labels $(VENV)/.with-train
	$(BIN)/python -m tools.train.sim_face
	$(BIN)/python -m tools.train edge/models $(RECIPE)
	$(BIN)/python -m tools.train edge/models/open --open $(RECIPE)
	$(BIN)/python -m tools.scoreboard awake trucks drives blinks grafts cab --keep
	$(BIN)/python -m tools.fit.states
	$(BIN)/python -m tools.fit.drowsiness

scoreboard: $(VENV)/.installed
	$(BIN)/python -m tools.scoreboard --jobs 2

benchmark: $(VENV)/.installed $(PEER)/.installed
	$(BIN)/python -m tools.measure.speed --peer $(PEER)/bin/python

# By default for this machine. For another: sudo make deb RELEASE=trixie ARCH=arm64
deb:
	packaging/build.sh "$(RELEASE)" "$(ARCH)"

install:
	packaging/build.sh --install

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e '.[aim,office]' $(PINS)
	touch $@

$(VENV)/.with-%: $(VENV)/.installed
	$(BIN)/pip install -q -e '.[$*]' $(PINS)
	touch $@

# MediaPipe needs Python 3.12 or older, and its own NumPy and OpenCV. Its Arm wheels end at 0.10.18.
$(PEER)/.installed:
	$(PYTHON) -m venv $(PEER)
	$(PEER)/bin/pip install -q 'mediapipe==0.10.21; platform_machine != "aarch64"' \
		'mediapipe==0.10.18; platform_machine == "aarch64"'
	touch $@
