package hugepages

import "testing"

func TestParseSize(t *testing.T) {
	for text, want := range map[string]string{
		"2M": "hugepages-2Mi", "2Mi": "hugepages-2Mi", "2048kB": "hugepages-2Mi", "1g": "hugepages-1Gi",
		"1024M": "hugepages-1Gi", "64K": "hugepages-64Ki", "16GiB": "hugepages-16Gi",
	} {
		if size, err := ParseSize(text); err != nil || size.Resource() != want {
			t.Errorf("%s gave %d, %v; want %s", text, size, err, want)
		}
	}
	for _, text := range []string{"", "2", "0M", "3M", "1T", "-2M", "2M,1G"} {
		if size, err := ParseSize(text); err == nil {
			t.Errorf("%q gave %d; want an error", text, size)
		}
	}
}
