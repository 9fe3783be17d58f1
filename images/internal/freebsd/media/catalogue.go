package media

// A Digest is that of an ISO that holds the sets, or of a set's joined pieces.
type Digest struct {
	Of     string // the end of an ISO's name, or a set's name
	MD5    string // only where no SHA-256 was published
	SHA256 string
}

const announcement = "the FreeBSD Project's release announcement"

// announced has the digests of the i386 releases that came without a MANIFEST.
var announced = []Release{
	{Version: "5.0", SecondHand: true,
		Credit: "the GitHub repository smedly85/agentic_cyber, from a download of the archive's pieces",
		Published: []Digest{
			{Of: "base", SHA256: "708da7d216856aa36be23ad4f43ec4cd1de9fea3af9181804a23c3c40b61d34e"},
		}},
	{Version: "5.1", SecondHand: true,
		Credit: "the release's CHECKSUM.MD5, as quoted in the Japanese Wikipedia's article on MD5", Published: []Digest{
			{Of: "miniinst.iso", MD5: "646da9ae5d90e6b51b06ede01b9fed67"},
			{Of: "disc1.iso", MD5: "3b6619cffb5f96e1acfa578badae372f"},
		}},
	{Version: "5.2.1", Credit: announcement, Published: []Digest{
		{Of: "miniinst.iso", MD5: "6f035aef6598c0307cf53a896ccfa12f"},
		{Of: "disc1.iso", MD5: "9a1c764680504f5b7d2fb8c2d07de8e0"},
	}},
	{Version: "5.3", Credit: announcement, Published: []Digest{
		{Of: "miniinst.iso", MD5: "96124b2608ba481693e04d364d485e3c"},
		{Of: "disc1.iso", MD5: "fbcbfdff31f27de396f257e0a37a78b8"},
	}},
	{Version: "5.4", Credit: announcement, Published: []Digest{
		{Of: "disc1.iso", MD5: "3dbb37485535e129354bc099e24aed99"},
	}},
	{Version: "5.5", Credit: announcement, Published: []Digest{
		{Of: "disc1.iso", SHA256: "40d41ec7b567e7952d0f85729f340d409911368808256dae123ff1b97155c1ae"},
	}},
	{Version: "6.0", Credit: announcement, Published: []Digest{
		{Of: "disc1.iso", SHA256: "0ad601dae704e941beb7d4617bf96b04055849a24835275c716f518eee7a12f1"},
	}},
	{Version: "6.1", Credit: announcement, Published: []Digest{
		{Of: "disc1.iso", SHA256: "cbc6f9389c85f3130baff5270316ece18d5e324e82f8aa167c61ab49174dd4d1"},
	}},
	{Version: "6.2", Credit: announcement, Published: []Digest{
		{Of: "disc1.iso", SHA256: "2099715d561df721833322bc56a4fa8b02c2b77713a1e0bc17fc4b2dded20212"},
	}},
	{Version: "6.3", Credit: announcement, Published: []Digest{
		{Of: "disc1.iso", SHA256: "15081a56d184a18c7cc3a5c3cd0d7d5b7d9304c9cc1d5fc40d875b0fd3047721"},
	}},
	{Version: "6.4", Credit: announcement, Published: []Digest{
		{Of: "disc1.iso", SHA256: "c4f688013a27632e97caefc71296f59c9597abdb4e724385130d72dbd9abd218"},
	}},
	{Version: "7.0", Credit: announcement, Published: []Digest{
		{Of: "disc1.iso", SHA256: "7480c74dda9a78805ab0d647b23eb71cac43f4afce83ff65ad9f2019423583af"},
	}},
	{Version: "7.4", Credit: announcement, Published: []Digest{
		{Of: "disc1.iso", SHA256: "3a4437fbd10a516f365d169457f9413fe1e8cbc28792935edd83145bd4d20f9d"},
	}},
	{Version: "8.4", Credit: announcement, Published: []Digest{
		{Of: "disc1.iso", SHA256: "73ecc5ba0c36e7682c4862e7351d385e2e07bc97a09f9dff326d3cc1ec690cf8"},
	}},
}
