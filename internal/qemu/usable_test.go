package qemu

import "testing"

func TestAVXNeedsQEMU72(t *testing.T) {
	for version, works := range map[string]bool{
		"6.2.0 (Debian 1:6.2+dfsg-2ubuntu6.24)": false, "7.1.0": false, "4.2.1": false,
		"7.2.0": true, "7.10.1": true, "8.0.4": true, "10.0.2 (Debian)": true, "": true,
	} {
		if err := checkEmulator(version, CPUModels[0]); (err == nil) != works {
			t.Errorf("QEMU %q: %v", version, err)
		}
		if err := checkEmulator(version, "x86-64-v2"); err != nil {
			t.Errorf("QEMU %q, without AVX: %v", version, err)
		}
	}
}
